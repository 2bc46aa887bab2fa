// Stands before a dev server, which checks no key, and lets through only the gRPC calls that carry this one.
const http2 = process.getBuiltinModule('node:http2');

const [port, behind, key] = process.argv.slice(2);
const UNAUTHENTICATED = 16;
const server = http2.connect(`http://${behind}`);

http2
  .createServer()
  .on('stream', (call, headers) => {
    call.on('error', () => undefined);
    if (headers.authorization !== `Bearer ${key}`) {
      const refusal = { 'grpc-status': UNAUTHENTICATED, 'grpc-message': 'Request unauthorized.' };
      return call.respond({ 'content-type': 'application/grpc', ...refusal }, { endStream: true });
    }
    const onward = server.request(headers).on('error', () => call.destroy());
    let trailers = {};
    onward.on('trailers', (it) => (trailers = it));
    onward.on('response', (answer) => {
      if (call.destroyed) return;
      const isWhole = 'grpc-status' in answer;
      call.respond(answer, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) onward.pipe(call);
    });
    call.on('wantTrailers', () => call.sendTrailers(trailers));
    call.on('close', () => onward.close(http2.constants.NGHTTP2_CANCEL));
    call.pipe(onward);
  })
  .listen(Number(port), () => console.log('Listening'));
