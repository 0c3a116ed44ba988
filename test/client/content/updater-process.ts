import { updateContent } from "../../../src/client/content/index.js";
import { folderStorage } from "../../../src/server/content/folder-storage.js";

const [url, folder] = process.argv.slice(2);
await updateContent(url, { storage: folderStorage(folder), onProgress: (progress) => process.send?.(progress) });
