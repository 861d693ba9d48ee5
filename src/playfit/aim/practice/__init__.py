"""Simulated courts, and the policies that play on them."""
