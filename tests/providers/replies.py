"""Replies of our own, with the shapes and the lengths of real ones. The businesses are invented."""

import hashlib

_TRADES = "Barbers", "Hair & Beauty Studio", "Café Crème – Old Town", "Plumbing and Heating Ltd"


def opaque(seed, length):
    return hashlib.shake_256(str(seed).encode()).hexdigest(length)[:length]


def place(serial, website="https://www.example-business-{}.co.uk/", **fields):
    made = {
        "id": f"ChIJ{opaque(serial, 23)}",
        "displayName": {"text": f"Sampleton {_TRADES[serial % 4]}", "languageCode": "en"},
        "formattedAddress": f"{serial + 100} Example High Street, Sampleton EX12 3PL, UK",
        "primaryType": "beauty_salon",
        "businessStatus": "OPERATIONAL",
        "rating": 4.6 if serial % 2 else 4,
        "userRatingCount": 1000 + serial,
        "websiteUri": website and website.format(serial),
        "googleMapsUri": f"https://maps.google.com/?cid={10**19 + serial}&g_mp={opaque(serial, 70)}",
    }
    return {name: value for name, value in (made | fields).items() if value is not None}


def details(serial):
    days = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
    shifts = "12:00\u2009–\u20093:00\u202fPM, 5:00\u2009–\u200910:30\u202fPM"
    summary = place(serial)
    return summary | {
        "location": {"latitude": 51.510383, "longitude": -0.12207499999999999},
        "nationalPhoneNumber": "01632 960001",
        "internationalPhoneNumber": "+44 1632 960001",
        "regularOpeningHours": {"weekdayDescriptions": [f"{day}: {shifts}" for day in days]},
        "photos": [
            {
                "name": f"places/{summary['id']}/photos/{opaque(index, 440)}",
                "authorAttributions": [
                    {
                        "displayName": f"Sample Author {index}",
                        "uri": f"https://maps.google.com/maps/contrib/{10**20 + index}",
                        "photoUri": f"https://lh3.googleusercontent.com/a-/{opaque(index, 58)}=s100-p-k-no-mo",
                    }
                ],
                "googleMapsUri": f"https://www.google.com/maps/place//data={opaque(index, 110)}",
            }
            for index in range(10)
        ],
    }


def photo_media():
    return {"name": "media", "photoUri": f"https://lh3.googleusercontent.com/place-photos/{opaque(0, 170)}=s4800-w1200"}


def google_error(code, message, reason=None):
    details = {"details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason}]} if reason else {}
    return {"error": {"code": code, "message": message, **details}}


def addresses(count, **fields):
    results = [
        {
            "formatted_address": f"{index + 100} Example High Street, Sampleton EX12 3PL, UK",
            "geometry": {"location": {"lat": 51.50336351, "lng": -0.12762479}, "location_type": "APPROXIMATE"},
            "place_id": f"ChIJ{opaque(index, 23)}",
            "types": ["locality", "political"],
        }
        | fields
        for index in range(count)
    ]
    return {"results": results, "status": "OK" if results else "ZERO_RESULTS"}


def gifs(count):
    tiers = {"hd": (498, 5_000_000), "md": (640, 1_500_000), "sm": (220, 200_000)}

    def file(serial, width, size):
        url = f"https://static.klipy.com/ii/{opaque(serial, 32)}/1a/2b/{opaque(width, 12)}.gif"
        return {"gif": {"url": url, "width": width, "size": size}}

    items = [
        {
            "id": 2**53 + 1 + serial,
            "title": f"A Sample Character  Waves Goodbye {serial}",
            "file": {tier: file(serial, *shape) for tier, shape in tiers.items()},
        }
        for serial in range(count)
    ]
    return {"result": True, "data": {"data": items}}
