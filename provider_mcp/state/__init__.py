"""What the server keeps in the state folder."""
