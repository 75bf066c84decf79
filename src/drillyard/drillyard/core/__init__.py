"""What every layer uses: errors, files, signals and statistics."""
