name: graph
publish_to: none
environment:
  sdk: ^3.6.0
