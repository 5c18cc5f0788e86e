"""How tissue moves after each push: by the wave equation, or as prescribed."""
