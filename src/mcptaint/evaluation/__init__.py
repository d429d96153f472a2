"""Measuring the scan against labels. Nothing here knows a benchmark, and no label reaches the analyzer."""
