"""Goals as one self-contained HTML page."""
