# Settings for mcp_pdf_library.py. Copy this file, then give its path as an argument.
# Relative paths start at this file's folder. Flags win over it.

# The folders to index, with their subfolders. This is the only key that is required.
library_paths:
  - ~/Documents/papers

# The folder for librarian.db. By default it is in your cache, one for each set of folders.
# index_path: ./index

file_types: pdf # Or a list such as [pdf, docx, xlsx], or all.
auto_index: false # Index in the background, and follow changes.

extraction:
  detect_scans: true # Report documents with pictures of pages as ocr_required.
  enable_ocr: false # Read those pages with Tesseract.
  ocr_language: eng # Join several with +, as in eng+deu.

search:
  max_results: 20 # 0 for no limit.
  min_score: 0 # 0.5 keeps only pages that have all the words.
  semantic: false # Search by meaning too. This downloads the model once.
  model: Xenova/all-MiniLM-L6-v2 # A name on Hugging Face, or a folder.
