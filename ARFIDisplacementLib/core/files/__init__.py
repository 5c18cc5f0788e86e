"""Safe writes, and image files as arrays with their place in RAS."""
