"""What readers and strategies share: sections, sentences, tables and token counts."""
