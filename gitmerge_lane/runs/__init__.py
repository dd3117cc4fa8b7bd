"""What is stored about each run of the lane."""
