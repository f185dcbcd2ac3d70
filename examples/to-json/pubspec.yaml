name: to_json
publish_to: none
environment:
  sdk: ^3.6.0
