"""Run a template notebook and publish its report."""
