# Adult: Becker and Kohavi 1996, UCI Machine Learning Repository, doi:10.24432/C5XW20.
# Download the archive from https://doi.org/10.24432/C5XW20 and unpack it, then:
#   governance run examples/adult.yaml --data adult.data
name: adult-income
task: binary
data:
  path: adult.data
  target: income
  positive: ">50K"
  # A census sampling weight, which says nothing about the person.
  exclude: [fnlwgt]
  format:
    columns: [age, workclass, fnlwgt, education, education-num, marital-status, occupation, relationship,
              race, sex, capital-gain, capital-loss, hours-per-week, native-country, income]
    # adult.test opens with a remark after this sign.
    comment: "|"
  # Age is protected, and is an input only because it is listed here.
  features: [age, workclass, education-num, marital-status, occupation, relationship,
             capital-gain, capital-loss, hours-per-week, native-country]
model:
  train: lightgbm
decision: {threshold: 0.5, adverse: low}
protected: [sex, race, age]
dictionary:
  income: {label: Yearly income}
  age: {label: Age, unit: years}
  sex: {label: Sex}
  race: {label: Race}
  workclass: {label: Type of employer}
  education-num: {label: Level of education, range: [1, 16], direction: increasing}
  marital-status: {label: Marital status}
  occupation: {label: Occupation}
  relationship: {label: Role in the household}
  capital-gain: {label: Capital gains, unit: USD}
  capital-loss: {label: Capital losses, unit: USD}
  hours-per-week: {label: Weekly working time, unit: hours, range: [1, 99]}
  native-country: {label: Country of birth}
declarations:
  purpose: An example that predicts who earns more than 50,000 dollars a year.
  data_origin: An extract of the 1994 United States census data (Becker and Kohavi 1996).
