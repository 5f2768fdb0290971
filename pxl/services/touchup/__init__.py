"""Touch-ups: scaled art that an artist has painted over, kept beside its original."""
