"""What one page, style sheet or script refers to, read as a browser would. Knows no other file."""
