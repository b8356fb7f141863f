"""What a publication printed, compared with what is rebuilt."""
