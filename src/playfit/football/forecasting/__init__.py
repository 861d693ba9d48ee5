"""Forecasts of real games from a Kalman filter, and their graded record."""
