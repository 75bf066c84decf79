"""What Drillyard's nodes share: start-up, parameters, waiting, and feeding the monitor."""
