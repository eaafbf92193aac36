// Requests to the server. Uploads are kept in the browser too, and sent again if the server has lost them.

const SHELF = "ralf-uploads";
let sending = Promise.resolve(); // one request at a time, so that this page alone never fills the queue

function post(path, body, headers) {
  const answer = sending.then(async () => {
    const response = await fetch(`api/${path}`, { method: "POST", body, headers }).catch(() => {
      throw new Error("The server does not answer. Is ralf serve still running?");
    });
    if (response.ok) return response;
    const refusal = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
    throw Object.assign(new Error(refusal.detail), refusal, { status: response.status });
  });
  sending = answer.catch(() => {});
  return answer;
}

export async function upload(file, name, kind) {
  const { id } = await (await post(`uploads?${new URLSearchParams({ kind, name })}`, file)).json();
  await (await caches.open(SHELF)).put(`/${id}`, new Response(file));
  return { id, name, kind };
}

/** `uploads` are those that `request` names. */
export async function ask(path, request, uploads) {
  const send = () => post(path, JSON.stringify(request), { "Content-Type": "application/json" });
  try {
    return await send();
  } catch (error) {
    if (error.status !== 404) throw error;
    for (const { id, name, kind } of uploads) {
      const kept = await caches.match(`/${id}`, { cacheName: SHELF });
      if (kept) await upload(await kept.blob(), name, kind);
    }
    return send();
  }
}

export async function keepOnly(ids) {
  const shelf = await caches.open(SHELF);
  for (const { url } of await shelf.keys()) {
    if (!ids.includes(new URL(url).pathname.slice(1))) await shelf.delete(url);
  }
}
