"""Poker hands, clustered by their histograms of strength."""
