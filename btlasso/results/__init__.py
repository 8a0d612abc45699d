"""What fitting returns: coefficients with their names put back, and all that follows from them.

    Result                    base.py        can be saved and reported
      Estimated               base.py        holds the records of one fit
        Fitted                fitted.py      the methods of every model
          Fit                 fit.py
          GoalFit, Posterior  goals.py, posterior.py
        Bootstrap             bootstrap.py
      Path, CrossValidation   path.py, crossval.py

Most methods are functions of an `Estimated` in a module for their topic, which the classes list.
"""
