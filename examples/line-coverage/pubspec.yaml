name: line_coverage
publish_to: none
environment:
  sdk: ^3.6.0
