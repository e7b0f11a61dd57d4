"""What is in each cluster."""
