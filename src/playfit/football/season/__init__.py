"""The rest of a season, simulated: standings, tiebreakers, playoffs and their odds."""
