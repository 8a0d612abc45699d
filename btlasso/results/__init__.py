"""What fitting returns: coefficients with their names put back, and all that follows from them.

Result                         can be saved and reported
  Path
  Estimated                    holds the records of one fit
    Bootstrap
    Fitted                     what every model offers, with the parts Coefficients, Rankings,
                               Contrasts, Checks and Planning
      Fit, CrossValidation     of paired comparisons and contests
      GoalFit, Posterior       of goals
"""
