// Built as dist/prices.js, so that only a call which needs a price pays for loading the list. It is never fetched.
export { calcPrice } from '@pydantic/genai-prices';
