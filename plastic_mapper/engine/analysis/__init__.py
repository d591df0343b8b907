"""What surveys show beyond their totals: zones, change between two dates, and trends."""
