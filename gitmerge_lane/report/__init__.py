"""What a person reviews, as values for the terminal and as one HTML page."""
