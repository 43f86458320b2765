// The Telegram route as it would be written with the AWS SDK v3: the same check, transaction and two hints as ours.
import { createHash, timingSafeEqual } from "node:crypto";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { DynamoDBClient, TransactWriteItemsCommand } from "@aws-sdk/client-dynamodb";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { GetParameterCommand, SSMClient } from "@aws-sdk/client-ssm";

const sha256 = (text) => createHash("sha256").update(text).digest();
const digest = (...parts) => sha256(JSON.stringify(parts)).toString("hex").slice(0, 30);
// The stub does not work out the checksum that this option would compare.
const [dynamodb, sqs] = [new DynamoDBClient(), new SQSClient({ md5: false })];
const { Parameter } = await new SSMClient().send(new GetParameterCommand({ Name: "/peer/secret", WithDecryption: true }));
const secret = sha256(Parameter.Value);
const { ALBUMHOOK_TABLE: TableName, ALBUMHOOK_AGGREGATOR_QUEUE, ALBUMHOOK_DOWNLOADER_QUEUE } = process.env;

async function handler(event) {
  if (!timingSafeEqual(sha256(event.headers["x-telegram-bot-api-secret-token"] ?? ""), secret)) return { statusCode: 401 };
  const { message } = JSON.parse(event.body);
  const [chat, key, album] = [digest(message.chat.id), digest(message.message_id), digest(message.media_group_id)];
  const item = { p: { S: chat }, s: { S: `m${key}` }, v: { N: "1" }, b: { S: JSON.stringify(message) } };
  const mark = { p: { S: chat }, s: { S: `k${album}${key}` }, dp: { S: key[0] }, ds: { S: `${Date.now()}` } };
  const TransactItems = [
    { Put: { TableName, Item: item, ConditionExpression: "attribute_not_exists(p)" } },
    { Put: { TableName, Item: mark } },
  ];
  await dynamodb.send(new TransactWriteItemsCommand({ TransactItems }));
  const MessageBody = JSON.stringify({ chat, album, message: key });
  const send = (QueueUrl) => sqs.send(new SendMessageCommand({ QueueUrl, MessageBody, MessageGroupId: "shop" }));
  await Promise.all([ALBUMHOOK_AGGREGATOR_QUEUE, ALBUMHOOK_DOWNLOADER_QUEUE].map(send));
  console.log(JSON.stringify({ message: "received", album }));
  return { statusCode: 200, headers: { "albumhook-result": "stored" } };
}

// What Lambda's own runtime does, and no more.
const call = (method, path, body) =>
  new Promise((resolve) => {
    request(`http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation/${path}`, { method }, resolve).end(body);
  });
for (;;) {
  const invocation = await call("GET", "next");
  const reply = JSON.stringify(await handler(JSON.parse(await text(invocation))));
  await text(await call("POST", `${invocation.headers["lambda-runtime-aws-request-id"]}/response`, reply));
}
