# R's side of each case. speed.py runs: Rscript btllasso.R FOLDER path|cv NAME
suppressMessages(library(BTLLasso))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
name <- arguments[3]
centred <- function(x) scale(x, scale = FALSE)
dataset <- function(name) get(data(list = name))

if (name == "GLES") {
  survey <- dataset(name)
  Y <- survey$Y
  X <- survey$X[complete.cases(survey$X), ]
  kept <- !is.na(Y$response) & Y$subject %in% rownames(X)
  parties <- function(side) factor(Y$object.names[side[kept]], Y$object.names)
  Y <- response.BTLLasso(Y$response[kept], parties(Y$first.object), parties(Y$second.object),
                         Y$subject[kept])
  model <- list(Y = Y, X = centred(X[rownames(X) %in% Y$subject, ]))
} else if (name == "GLESsmall") {
  survey <- dataset(name)
  model <- list(Y = survey$Y, X = centred(survey$X), Z1 = centred(survey$Z1))
} else {
  second <- name == "ModelII"
  season <- dataset(if (second) "Buli1516" else name)
  Z1 <- centred(season$Z1)
  if (second) Z1 <- season$Z1 - rep(ave(colMeans(season$Z1), sub("\\..*", "", colnames(Z1))),
                                    each = nrow(Z1))
  model <- list(Y = season$Y5, Z1 = Z1, control = ctrl.BTLLasso(
    include.intercepts = !second, object.order.effect = TRUE, order.center = TRUE,
    penalize.order.effect.diffs = TRUE, penalize.order.effect.absolute = FALSE,
    lambda2 = 1e-2, name.order = "Home"
  ))
}

set.seed(0)
if (arguments[2] == "cv") {
  settings <- list(folds = 10, cores = 1, trace = FALSE, trace.cv = FALSE)
  seconds <- system.time(fit <- do.call(cv.BTLLasso, c(model, settings)))[["elapsed"]]
  answer <- cbind(score = min(fit$criterion) / length(model$Y$response))
} else {
  settings <- list(lambda = scan(file.path(folder, "lambdas.txt"), quiet = TRUE), trace = FALSE)
  seconds <- system.time(fit <- do.call(BTLLasso, c(model, settings)))[["elapsed"]]
  answer <- fit$coefs.repar
}
# R compiles nothing, so its one call counts as both the first and a warm one.
columns <- sprintf('"%s": [%s]', colnames(answer), apply(answer, 2, paste, collapse = ", "))
writeLines(
  sprintf('{"first": %f, "warm": %f, "answer": {%s}}', seconds, seconds, toString(columns)),
  file.path(folder, "figures.json")
)
