name: tap_analytics
publish_to: none
environment:
  sdk: ^3.6.0
