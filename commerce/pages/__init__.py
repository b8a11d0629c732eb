"""What a pasted link sells, and the guard that decides which links may be opened."""
