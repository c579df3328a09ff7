"""Other model servers' protocols, as thin adapters over the one scorer."""
