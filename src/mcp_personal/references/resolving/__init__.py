"""What a name means: `ParsedFile` knows scopes, and `Resolver` follows imports and types."""
