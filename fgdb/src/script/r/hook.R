# Gives a step its project's profile, and notes the packages that it loads in the folder that FGDB_IMPORTS names.
local({
  record <- Sys.getenv("FGDB_IMPORTS")
  # It is NULL until the profile, which may choose other libraries, has run.
  usual_libraries <- NULL

  # The fields are written in hex, with a NUL between them. The step must not notice a failure.
  note <- function(...) {
    if (!nzchar(record)) return()
    bytes <- unlist(lapply(enc2utf8(c(...)), function(field) c(as.raw(0), charToRaw(field))))[-1]
    file <- file.path(record, paste0("r", Sys.getpid()))
    try(cat("fgdb ", paste(bytes, collapse = ""), "\n", sep = "", file = file, append = TRUE), silent = TRUE)
  }

  # A link is kept in the path, since it may be made to lead elsewhere.
  note_file <- function(file) {
    if (inherits(file, "connection")) file <- summary(file)$description
    if (is.character(file) && length(file) == 1 && file.exists(file)) {
      path <- path.expand(file)
      if (!grepl("^([/\\\\]|[A-Za-z]:)", path)) path <- file.path(getwd(), path)
      note("read", path, sprintf("%.0f", as.numeric(file.mtime(file)) * 1e9))
    }
  }

  # The version of `base` is that of R, and stands for the other packages that come with it.
  note("r-package", "base", .Library, TRUE)
  note("installation", R.home())
  note_package <- function(name) {
    if (name != "base" && !is.null(usual_libraries) && isNamespaceLoaded(name)) {
      library <- dirname(getNamespaceInfo(name, "path"))
      if (!identical(unname(getNamespaceVersion(name)), unname(getNamespaceVersion("base")))) {
        note("r-package", name, library, normalizePath(library, "/") %in% usual_libraries)
      }
    }
  }

  # The call goes into the function's own body, since scripts look at the frame of `source` to learn their path.
  call_first <- function(name, first) {
    watched <- get(name, baseenv())
    body(watched, envir = environment(watched)) <- call("{", first, body(watched))
    was_locked <- bindingIsLocked(name, baseenv())
    unlockBinding(name, baseenv())
    assign(name, watched, baseenv())
    if (was_locked) lockBinding(name, baseenv())
  }
  # R asks for the user's hooks of each package that it has loaded, also in a forked process.
  call_first("getHook", bquote(.(note_package)(sub("^UserHook::(.*)::onLoad$", "\\1", hookName))))
  # On Linux the tracer sees these files, and all others.
  if (!nzchar(Sys.getenv("FGDB_TRACE"))) {
    call_first("source", bquote(if (!missing(file)) .(note_file)(file)))
    call_first("sys.source", bquote(.(note_file)(file)))
  }

  # R runs the profile of its current folder next, and then calls .First.sys. An R that the step starts in a folder
  # with a profile keeps that one.
  steps_folder <- getwd()
  if (!file.exists(".Rprofile")) try(setwd(Sys.getenv("FGDB_R_PROJECT")), silent = TRUE)
  # .Renviron may name libraries by their paths from there.
  .libPaths(c(unlist(strsplit(Sys.getenv(c("R_LIBS", "R_LIBS_USER")), .Platform$path.sep)), .libPaths()))
  end_start_up <- function() {
    setwd(steps_folder)
    usual_libraries <<- .libPaths()
    for (library in usual_libraries) note("r-library", library)
    for (name in loadedNamespaces()) note_package(name)
    # This tells the tracer that what follows is the step's own doing.
    file.exists("/fgdb-has-started/r")
  }
  call_first(".First.sys", bquote(.(end_start_up)()))
})
