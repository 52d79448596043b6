"""Ways to run Masterfile and the servers it needs."""
