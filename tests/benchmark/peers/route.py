"""The Telegram route as it would be written with boto3: the same check, transaction and two hints as ours."""

import hashlib
import hmac
import http.client
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import boto3  # type: ignore[import-untyped]

dynamodb, sqs = boto3.client("dynamodb"), boto3.client("sqs")
SECRET = boto3.client("ssm").get_parameter(Name="/peer/secret", WithDecryption=True)["Parameter"]["Value"]
TABLE = os.environ["ALBUMHOOK_TABLE"]
QUEUES = [os.environ["ALBUMHOOK_AGGREGATOR_QUEUE"], os.environ["ALBUMHOOK_DOWNLOADER_QUEUE"]]
pool = ThreadPoolExecutor(2)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:30]


def handler(event: dict[str, Any]) -> dict[str, Any]:
    if not hmac.compare_digest(event["headers"].get("x-telegram-bot-api-secret-token", ""), SECRET):
        return {"statusCode": 401}
    message = json.loads(event["body"])["message"]
    chat, key, album = digest(message["chat"]["id"]), digest(message["message_id"]), digest(message["media_group_id"])
    item = {"p": {"S": chat}, "s": {"S": f"m{key}"}, "v": {"N": "1"}, "b": {"S": json.dumps(message)}}
    mark = {"p": {"S": chat}, "s": {"S": f"k{album}{key}"}, "dp": {"S": key[0]}, "ds": {"S": str(time.time())}}
    dynamodb.transact_write_items(
        TransactItems=[
            {"Put": {"TableName": TABLE, "Item": item, "ConditionExpression": "attribute_not_exists(p)"}},
            {"Put": {"TableName": TABLE, "Item": mark}},
        ]
    )
    hint = json.dumps({"chat": chat, "album": album, "message": key})
    list(pool.map(lambda queue: sqs.send_message(QueueUrl=queue, MessageBody=hint, MessageGroupId="shop"), QUEUES))
    print(json.dumps({"message": "received", "album": album}), flush=True)
    return {"statusCode": 200, "headers": {"albumhook-result": "stored"}}


# What Lambda's own runtime does, and no more.
runtime = http.client.HTTPConnection(os.environ["AWS_LAMBDA_RUNTIME_API"])
while True:
    runtime.request("GET", "/2018-06-01/runtime/invocation/next")
    invocation = runtime.getresponse()
    reply = json.dumps(handler(json.load(invocation))).encode()
    request_id = invocation.getheader("lambda-runtime-aws-request-id")
    runtime.request("POST", f"/2018-06-01/runtime/invocation/{request_id}/response", reply)
    runtime.getresponse().read()
