"""What every part uses: errors, settings, text and logging."""
