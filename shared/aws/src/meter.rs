use std::io::Write;

use albumhook_service::{
    Meter, Metric,
    ports::{Clock, SystemClock},
};

/// Figures as log lines in CloudWatch's embedded metric format, which costs the function no call.
pub struct EmbeddedMetrics {
    /// The stack's name: letters, digits and hyphens, so it needs no escaping.
    pub stack: String,
}

impl EmbeddedMetrics {
    fn line(&self, metric: Metric, value: u64, milliseconds: i64) -> String {
        let (stack, unit) = (&self.stack, if metric.is_gauge() { "Seconds" } else { "Count" });
        let metrics = format!(
            r#""Namespace":"albumhook","Dimensions":[["Stack"]],"Metrics":[{{"Name":"{metric:?}","Unit":"{unit}"}}]"#
        );
        format!(
            r#"{{"_aws":{{"Timestamp":{milliseconds},"CloudWatchMetrics":[{{{metrics}}}]}},"Stack":"{stack}","{metric:?}":{value}}}"#
        )
    }
}

impl Meter for EmbeddedMetrics {
    fn record(&self, metric: Metric, value: u64) {
        let line = self.line(metric, value, SystemClock.now().0 / 1000) + "\n";
        // A figure is not worth failing a request for.
        let _ = std::io::stdout().write_all(line.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_line_declares_the_metric_that_it_holds() {
        let line = EmbeddedMetrics { stack: "shop".into() }.line(Metric::FailedFiles, 2, 1234);
        let metrics = json!({"Namespace": "albumhook", "Dimensions": [["Stack"]], "Metrics": [{"Name": "FailedFiles", "Unit": "Count"}]});
        let expected =
            json!({"_aws": {"Timestamp": 1234, "CloudWatchMetrics": [metrics]}, "Stack": "shop", "FailedFiles": 2});
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), expected);
    }
}
