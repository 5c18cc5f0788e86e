"""What the slice, plot and table views show."""
