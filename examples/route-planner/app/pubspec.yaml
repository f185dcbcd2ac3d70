name: route_planner
description: Plans journeys on a small railway.
publish_to: none
environment:
  sdk: ^3.6.0
dependencies:
  graph:
    path: ../packages/graph
  table:
    path: ../packages/table
