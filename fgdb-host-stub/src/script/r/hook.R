# Notes the packages that a step loads and the files that it sources, in the folder that FGDB_IMPORTS names.
local({
  record <- Sys.getenv("FGDB_IMPORTS")
  usual_libraries <- .libPaths()

  # The fields are written in hex, with a NUL between them. The step must not notice a failure.
  note <- function(...) {
    bytes <- unlist(lapply(enc2utf8(c(...)), function(field) c(as.raw(0), charToRaw(field))))[-1]
    file <- file.path(record, paste0("r", Sys.getpid()))
    try(cat("fgdb ", paste(bytes, collapse = ""), "\n", sep = "", file = file, append = TRUE), silent = TRUE)
  }

  note_file <- function(file) {
    if (is.character(file) && length(file) == 1 && file.exists(file)) {
      note("read", normalizePath(file), sprintf("%.0f", as.numeric(file.mtime(file)) * 1e9))
    }
  }

  # The note goes into the function's own body, since scripts look at its frame to learn their path.
  for (name in c("source", "sys.source")) {
    watched <- get(name, baseenv())
    body(watched, envir = environment(watched)) <- bquote({
      if (!missing(file)) .(note_file)(file)
      .(body(watched))
    })
    was_locked <- bindingIsLocked(name, baseenv())
    unlockBinding(name, baseenv())
    assign(name, watched, baseenv())
    if (was_locked) lockBinding(name, baseenv())
  }

  # The version of `base` is that of R, and stands for the other packages that come with it.
  reg.finalizer(globalenv(), onexit = TRUE, function(unused) {
    for (name in loadedNamespaces()) {
      library <- dirname(system.file(package = name))
      is_part_of_r <- identical(getNamespaceVersion(name), getNamespaceVersion("base"))
      if (name == "base" || !is_part_of_r) {
        note("r-package", name, library, normalizePath(library, "/") %in% usual_libraries)
      }
    }
  })
})
