"""Stock replies of our own, with text a little longer than in recorded ones, and with their oddities."""

import random

from provider_mcp.demo.simulator import pexels, pixabay

WORDS = "freshly baked sourdough loaves cooling on a rustic wooden counter in warm morning light of small town bakery"
NAMES = "Zoë  Åkerlund", "Ignacio de la Fuente Ruiz", "Tam", "Harbour Light Studio", "Priya N.", "山田 花子", "Ola Ek"


def words(chance, shortest, longest, gap=" "):
    return gap.join(chance.choices(WORDS.split(), k=99))[: chance.randint(shortest, longest)].strip(gap)


def pexels_photos(count=25, alt=(70, 125)):
    chance = random.Random(1)

    def photo(media_id):
        page = f"https://www.pexels.com/photo/{words(chance, 15, 65, '-')}-{media_id}/"
        original = f"https://images.pexels.com/photos/{media_id}/{words(chance, 5, 30, '-')}.{chance.choice(endings)}"
        said = {"alt": words(chance, *alt), "photographer": chance.choice(NAMES)}
        return pexels.photo(media_id) | said | {"url": page, "src": {"original": original}}

    endings = "jpeg", "jpg", "png"
    return {"photos": [photo(30_000_000 + n) for n in range(count)], "next_page": "https://api.pexels.com/v1/v1/search"}


def pexels_videos(count=80):
    chance = random.Random(2)

    def video(media_id):
        page = f"https://www.pexels.com/video/{words(chance, 15, 60, '-')}-{media_id}/"
        return pexels.video(media_id) | {"url": page, "user": {"name": chance.choice(NAMES)}}

    return {"videos": [video(30_000_000 + n) for n in range(count)]}


def pexels_videos_on_vimeo():
    file = {"width": 1280, "height": 720, "link": "https://player.vimeo.com/external/1.hd.mp4?s=1"}
    return {"videos": [video | {"video_files": [file]} for video in pexels_videos(3)["videos"]]}


def pixabay_hits(kind):
    chance = random.Random(3)

    def hit(media_id):
        tags = ", ".join(words(chance, 4, 18) for _ in range(25))
        page = f"https://pixabay.com/{kind}s/{words(chance, 20, 35, '-')}-{media_id}/"
        said = {"tags": tags, "pageURL": page, "user": words(chance, 6, 20, "_"), "isAiGenerated": False}
        return getattr(pixabay, kind)(media_id) | said

    return {"totalHits": 500, "hits": [hit(9_000_000 + n) for n in range(20)]}
