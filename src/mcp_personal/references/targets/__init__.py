"""What was asked about: a `Target` is chosen among `Namesakes`, and judges with a `Certainty`."""
