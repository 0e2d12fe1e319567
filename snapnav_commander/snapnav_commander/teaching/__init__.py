"""Making a route from a recorded drive."""
