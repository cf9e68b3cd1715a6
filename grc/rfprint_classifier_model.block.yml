id: variable_rfprint_classifier_model
label: Classifier Model
category: '[RF Print]/Classifier'
flags: [show_id, python]

parameters:
-   id: path
    label: Model File
    dtype: file_open
    default: ''

value: ${ rfprint.load_classifier(path) }

templates:
    imports: from gnuradio import rfprint
    var_make: self.${id} = ${id} = rfprint.load_classifier(${path})

documentation: |-
    A classifier from `rfprint train`, for the XGBoost/SVM Classifier and the Aggregator to share. Leave Model File empty for the bundled model.

file_format: 1
