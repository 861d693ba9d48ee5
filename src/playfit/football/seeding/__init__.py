"""A season's games as arrays, and what the rules make of them: places, seeds and playoffs."""
