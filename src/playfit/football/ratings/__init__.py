"""Sparse offense and defense ratings, and their walk-forward validation."""
