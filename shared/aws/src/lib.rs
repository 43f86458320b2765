//! albumhook's ports on DynamoDB, SQS and S3, its configuration in Parameter Store, and the Lambda handlers.

mod blobs;
mod connector;
mod environment;
pub mod lambda;
mod meter;
mod parameters;
mod publisher;
mod queue;
mod retry;
mod sdk;
mod stack;
mod table;

pub use self::{
    blobs::Bucket, connector::http_client, environment::service, meter::EmbeddedMetrics, parameters::Parameters,
    queue::Queues, sdk::sdk_config, stack::Stack, table::DynamoTable,
};
#[doc(hidden)]
pub use self::{environment::notifier_service, publisher::AwsPublisher};
pub use aws_types::SdkConfig;
