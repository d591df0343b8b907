"""The report for people who will not open a map."""
