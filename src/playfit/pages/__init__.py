"""Plots and offline pages. Python computes; they only draw."""
